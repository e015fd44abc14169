apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: snug
spec:
  # The chart leaves out the group of a process that is not enabled.
  groups:
    - name: snug-redis
      rules:
        - alert: SnugRedisUnavailable
          expr: min by (job) (snug_redis_up) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.job }} cannot use Redis, and the updater needs it to act."
            description: Nothing is lost. The process's log names the cause.
    - name: snug-recommender
      rules:
        - alert: SnugRecommenderDown
          expr: absent(snug_active{job="vpa-recommender"} == 1 unless snug_ready == 0)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: No recommender is at work, so recommendations no longer follow usage.
            description: Run `snug doctor`.
        - alert: SnugShardsUnowned
          expr: min by (job) (snug_recommender_unowned_shards) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} shards have no recommender, so the VPAs in their namespaces stand still."
            description: The recommender's log says why it cannot hold their Leases.
        - alert: SnugWritesFailing
          expr: sum(rate(snug_recommender_failed_writes_total[5m])) > 0 or sum(snug_recommender_unsaved_vpas) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Statuses or checkpoints keep being refused, so pods do not follow their usage, or history is not saved.
            description: The recommender's log has the error. An admission policy or a quota is a usual cause.
        - alert: SnugUsageUnavailable
          expr: >-
            sum(rate(vpa_recommender_metric_server_responses{is_error="true"}[10m])) > 0
            unless sum(rate(vpa_recommender_metric_server_responses{is_error="false"}[10m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The metrics API does not answer, so recommendations stand still.
            description: Check metrics-server, or run `snug doctor`.
        - alert: SnugVpaUnsupported
          expr: sum(vpa_recommender_vpa_objects_count{unsupported_config="true"}) > 0
          for: 1h
          labels: {severity: info}
          annotations:
            summary: "{{ $value }} VPAs have a target or a setting that cannot be used."
            description: Their condition ConfigUnsupported gives the cause.
    - name: snug-updater
      rules:
        - alert: SnugUpdaterDown
          expr: absent(snug_active{job="vpa-updater"} == 1 unless snug_ready == 0)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: No updater is at work, so running pods keep their size, even after an OOM kill.
            description: Run `snug doctor`.
        # Where the webhook's self-test is off or cannot run, or the webhook is upstream's.
        - alert: SnugWebhookUnreachable
          expr: >-
            sum(snug_updater_vpas{reason="AdmissionUnavailable"}) > 0
            unless sum(snug_admission_self_test{result=~"ok|unreached|unregistered"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The API server does not reach the webhook, so new pods are not sized and none is evicted.
            description: Run `snug doctor`.
        - alert: SnugUpdatesBlocked
          expr: >-
            sum by (reason) (snug_updater_vpas{reason=~"PatchOverwritten|WebhookMissed|ReplacementUnchanged|ReplacementNotReady|RestartUndone|ReplacementWouldBeRefused|ReplacementWouldNotStart|BudgetsOverlap|NoRoom|PendingAtTarget|OOMNotCured|ResizeInfeasible|ResizeRefused|ResizeUndone|SizeDenied|UpdateFailed|AdmissionUnavailable|InPlaceGateOff|NewPodFirstImpossible|QosClassWouldChange|ReplacementTooSmall|ResizeUnsupported|ResizeWouldBeLost|UpdateAnnotationInvalid"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} VPAs are held up by {{ $labels.reason }}, which will not pass by itself."
            description: Find them with `kubectl get vpa -A -o wide`. `snug explain` gives the cure.
        - alert: SnugUpdatesFailing
          expr: sum(rate(snug_updater_calls_total{outcome="failed"}[5m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Evictions or resizes keep ending in a server error, or without an answer.
            description: The updater's log has the error. A policy webhook that is down is a usual cause.
    - name: snug-admission
      rules:
        - alert: SnugAdmissionDown
          expr: absent(up{job="vpa-admission-controller"} == 1 unless snug_ready == 0)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No webhook is running, so new pods get their template's requests.
            description: Run `snug doctor`.
        - alert: SnugWebhookUnreachable
          expr: >-
            sum(snug_admission_self_test{result=~"unreached|unregistered"})
            unless sum(snug_admission_self_test{result="ok"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The API server does not reach the webhook, so new pods are not sized and none is evicted.
            description: Run `snug doctor`.
        # The histogram misses the wait for a core. The lag includes its own timer of half a second.
        - alert: SnugAdmissionSlow
          expr: >-
            histogram_quantile(0.99, sum by (le) (rate(vpa_admission_controller_admission_latency_seconds_bucket[10m]))) > 1
            or max(max_over_time(nodejs_eventloop_lag_max_seconds{job="vpa-admission-controller"}[5m])) > 1.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The webhook keeps new pods waiting for over a second.
            description: Take off its CPU limit if it has one, or add replicas.
        - alert: SnugAdmissionFailing
          expr: sum(rate(vpa_admission_controller_admission_latency_seconds_count{status="error",resource!="unknown"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The webhook fails on some requests, and lets those pods through as they are.
            description: Its log names a pod and the cause, at most once a second.
        # Snug's own certificate is renewed well before this.
        - alert: SnugCertificateExpiring
          expr: min(snug_admission_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The webhook's certificate expires within a week, or has expired.
            description: Renew it, or leave out the certificate flags so that Snug issues its own.
        - alert: SnugRegistrationContested
          expr: sum(increase(snug_admission_registration_writes_total[10m])) > 3
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Something keeps changing vpa-webhook-config, and Snug keeps putting it back.
            description: Stop the other autoscaler, or run admission with --register-webhook=false if GitOps owns it.
    - name: snug-nodes
      rules:
        # Quiet where it has not run lately, as it is optional.
        - alert: SnugNodesDown
          expr: count(max_over_time(up{job="snug-nodes"}[1d])) unless sum(rate(snug_nodes_scans_total[10m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The node autoscaler ends no scan, so Pending pods get no nodes.
            description: Check that snug-nodes runs. Its log names the cause.
        - alert: SnugNodesPaused
          expr: max by (reason) (snug_nodes_paused) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Node groups neither grow nor shrink: {{ $labels.reason }}."
            description: The log of snug-nodes has the details.
        # A group whose nodes never arrive fails only once in 45 minutes: 30 of back-off, and 15 of waiting.
        - alert: SnugNodesFailing
          expr: >-
            sum(snug_nodes_provider_problems) > 0
            or sum(increase(snug_nodes_failures_total[30m])) > 0
            or (sum(increase(snug_nodes_failures_total[1h])) > 0 and sum(increase(snug_nodes_failures_total[1h] offset 1h)) > 0)
          for: 45m
          labels: {severity: warning}
          annotations:
            summary: The provider keeps failing to describe, add or remove nodes, or drains keep being given up.
            description: The log of snug-nodes has the provider's own words, or the pod that would not go.
