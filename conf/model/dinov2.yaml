kind: dinov2
name: facebook/dinov2-small
