kind: sam
name: ${sam}
frozen: false # true trains only a per-pixel head, for tracker=objectness
