kind: SQLDatabase
project: acme-prod
instance: orders
name: shop
mode: enforce
allow: [create] # created once if it was never seen, and never again after a deletion
---
kind: SQLUser
project: acme-prod
instance: orders
name: app
mode: enforce
# The password is written once for each new version of the secret.
passwordSecret: projects/acme-prod/secrets/orders-app/versions/latest
