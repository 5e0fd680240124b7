youtube_vis:
  _target_: vos.video.annotations.YouTubeVisJson
