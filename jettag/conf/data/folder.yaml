name: folder
path: null  # holds a file or subfolder per generator, named after it
nominal: pythia  # the sample that trains; all others are shifted
adapt_on: null  # the one shifted sample with training jets; by default herwig, or the only one
max_jets: null  # per sample
samples: {}  # more samples, or other ways to read them; see docs/data.md
read: {}  # column names, classes and unit, where no known layout fits
