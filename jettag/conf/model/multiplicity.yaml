_target_: jettag.models.expert.Multiplicity
name: multiplicity
min_pt: 0  # GeV
charged: false
