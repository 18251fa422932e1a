---
check_upgrade_to: ""
check_fail_on: unjudged
check_report_dir: ""
check_compare_to: ""
