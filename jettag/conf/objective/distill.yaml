name: distill
teacher: []  # a run's folder, or a list of them for their mean logit
temperature: 1
hard_share: 0  # of the loss, taken on the true labels
shifted: none  # or unlabelled: also learn the teacher's scores of data.adapt_on's training jets
