_target_: jettag.models.efp.EFP
name: efp
degree: 4
beta: 0.5
