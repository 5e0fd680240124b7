youtube_vis:
  _target_: vos.exports.annotations.YouTubeVisJson
