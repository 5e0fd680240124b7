youtube_vis:
  _target_: vos.exports.youtube_vis.YouTubeVis
  speck: 0.04 # a stray part below this share of the largest stays out of the box
