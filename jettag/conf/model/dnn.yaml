_target_: jettag.models.dnn.DNN
name: dnn
layers: 3
width: 100
slots: null  # 148, or 200 if a training jet is longer
