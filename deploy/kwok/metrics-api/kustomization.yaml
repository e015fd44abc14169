resources:
  - api-service.yaml
