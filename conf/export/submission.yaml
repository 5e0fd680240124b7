# For the DAVIS evaluation server. A split whose masks are not public adds it by itself.
submission:
  _target_: vos.exports.submission.Submission
