output "environment" {
  description = "What the holdfast command needs to reach this deployment."
  value = {
    HOLDFAST_PROJECT  = var.project
    HOLDFAST_DATABASE = google_firestore_database.store.name
  }
}

output "service_accounts" {
  description = "The address of each identity."
  value       = { for name, account in google_service_account.account : name => account.email }
}

output "receiver_secrets" {
  description = "The secret that each receiver's URL or routing key goes in."
  value       = { for name, secret in google_secret_manager_secret.receiver : name => secret.secret_id }
}

output "delivery" {
  description = "The arguments of scripts/subscriptions."
  value = join(" ", concat(
    # The deadline is past the timeout, so that an event is not sent again while it is being handled.
    [var.project, local.pubsub_agent, local.limits.timeoutSeconds + 30],
    [for function in google_cloudfunctions2_function.function : function.event_trigger[0].trigger],
  ))
}
