# Example: jettag export run=outputs/runs/NAME output=model.onnx
run: ???  # a run's folder
output: model.onnx
trust_code: false  # for your own model: run the copy of its source that the run folder holds
