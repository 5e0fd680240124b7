kind: dinov2
name: facebook/dinov2-small
frozen: false # true trains only a per-pixel head, for tracker=objectness
pixel_head: false # true gives that head to a trunk that learns too, in place of the paper's
