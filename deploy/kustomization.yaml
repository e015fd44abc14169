# Redis's password comes first, from you:
#
#   kubectl -n kube-system create secret generic snug-redis --from-literal=password="$(openssl rand -hex 24)"
#   kubectl apply -k deploy
#
# Not for a kwok cluster, where pods do not run: there, use `snug up` or `docker compose up`.
# `kubectl delete -k` would take the CRDs, and every VPA with them. docs/install.md has the safe way.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/verticalpodautoscalers.yaml
  - crds/verticalpodautoscalercheckpoints.yaml
  - rbac/recommender.yaml
  - rbac/updater.yaml
  - rbac/admission.yaml
  - workloads/deployments.yaml
  - workloads/redis.yaml
  - workloads/services.yaml
  - workloads/webhook.yaml
