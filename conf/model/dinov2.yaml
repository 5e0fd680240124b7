kind: dinov2
name: facebook/dinov2-small
frozen: false # true trains only a per-pixel head, for tracker=objectness
