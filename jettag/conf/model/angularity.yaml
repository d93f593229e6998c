_target_: jettag.models.expert.Angularity
name: angularity
beta: 1
