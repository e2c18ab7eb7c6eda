# What holdfast expect-deletion stores. Without deletion and by, it is what holdfast hold stores.
kind: Hold
resource: sql/acme-prod/billing
until: 2027-03-01T00:00:00Z
reason: moved to billing-v2
deletion: true
by: [terraform@acme-ci.iam.gserviceaccount.com]
