report:
  _target_: vos.reporting.report.Report
