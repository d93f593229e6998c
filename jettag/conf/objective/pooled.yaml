name: pooled
shifted: labelled
shifted_share: 0.5  # of the weight, on data.adapt_on's training jets; 1 trains on those alone
penalty: 0  # on separating the classes better on nominal jets than on shifted ones
start_from: null
