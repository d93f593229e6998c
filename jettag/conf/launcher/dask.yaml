name: dask
address: null  # a running scheduler; by default one is started on this machine
workers: null  # of that local scheduler
options: {}  # for Client.submit, such as resources
