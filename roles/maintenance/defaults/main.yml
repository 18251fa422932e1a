---
maintenance_tasks: ""
maintenance_owner: maintenance
