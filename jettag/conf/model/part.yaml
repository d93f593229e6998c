_target_: jettag.models.part.ParT
name: part
size: small  # or reference
heads: null  # 2, 4 or 8; by default 4 when small, 8 at the reference size
