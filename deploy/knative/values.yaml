# Hosts the webhook on Knative, where it scales to zero:
#   helm install kopiur deploy/chart -n kopiur-system --create-namespace -f deploy/knative/values.yaml
webhook:
  hosting: knative
  # Replace example.com with your domain in Knative's config-domain. The API server must be able to resolve and reach
  # the name, and Knative's ingress must end TLS. Until then, every edit of a Kopiur object is refused.
  url: https://kopiur-webhook.kopiur-system.example.com/validate
  # The base64 of the CA that signed the ingress's certificate, unless it is a public one.
  caBundle: ''
  # The first review after a quiet spell waits for a pod.
  timeoutSeconds: 30
  # If others than the API server can reach the address, require a token. See docs/webhook.md.
  bearerToken:
    secretName: ''

metrics:
  # No pod stays up to be scraped, so have each pass push.
  pushUrl: ''
