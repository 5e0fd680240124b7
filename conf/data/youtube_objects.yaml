# Add export=mattes for mAP.
_target_: vos.datasets.youtube_objects.YouTubeObjects
root: ???
videos: null # a list of names; null is all
