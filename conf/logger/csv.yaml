# Local files only.
_target_: vos.reporting.dashboard.Dashboard
