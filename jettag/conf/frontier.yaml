# Example: jettag frontier max_gap=3
out: outputs
max_gap: null  # in percent: name the best tagger whose gap is under this
saw_shifted: none  # or unlabelled, labelled: also admit taggers that saw shifted jets in this way
axes: auc  # AUC against its gap; `rejection` against the efficiency shift at a fixed cut; or AUC against `kappa` bias
fraction: 0.5  # the true kappa of axes=kappa
efficiency: 0.5  # the fixed cut keeps this share of the nominal validation signal
shift_of: signal  # or background: whose efficiency shift axes=rejection shows
pt_bins: 3  # that many equally filled bins, or their edges in GeV: [500,520,550]
largest_gap: 10  # in percent: the hypervolume's upper edge
