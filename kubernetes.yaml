# The API, a runner, and a KubeRay cluster that grows from no workers as jobs queue up.
# It has not been applied to a cluster. docs/operating.md says what it needs first.
apiVersion: v1
kind: List
items:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: skerry-ray
    spec:
      rayVersion: 2.61.0
      enableInTreeAutoscaling: true
      autoscalerOptions:
        idleTimeoutSeconds: 60
        env: &ray-token
          - {name: RAY_AUTH_MODE, value: token}
          - name: RAY_AUTH_TOKEN
            valueFrom: {secretKeyRef: {name: skerry-ray-token, key: token}}
      headGroupSpec:
        rayStartParams:
          num-cpus: "0"
          include-dashboard: "false"
          object-store-memory: "1000000000"
        template:
          metadata: &ray-node
            labels: {skerry/ray-node: "true"}
          spec:
            enableServiceLinks: false
            containers:
              - name: ray
                image: &image skerry:0.3.0
                env: *ray-token
                ports: [{name: gcs-server, containerPort: 6379}]
                resources: {limits: {cpu: "2", memory: 6Gi}}
                # KubeRay's own probes ask the dashboard agent, which plain `ray` does not serve.
                readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 5}
                livenessProbe: {tcpSocket: {port: 6379}, initialDelaySeconds: 60}
      workerGroupSpecs:
        - groupName: workers
          replicas: 0
          minReplicas: 0
          maxReplicas: 8
          rayStartParams:
            num-cpus: "4"
            node-manager-port: "6380"
            object-store-memory: "2000000000"
          template:
            metadata: *ray-node
            spec:
              enableServiceLinks: false
              restartPolicy: Never  # as version 2 of Ray's autoscaler needs
              containers:
                - name: ray
                  image: *image
                  env: *ray-token
                  resources: {limits: {cpu: "4", memory: 8Gi}}
                  readinessProbe: {tcpSocket: {port: 6380}, periodSeconds: 5}
                  livenessProbe: {tcpSocket: {port: 6380}, initialDelaySeconds: 60}

  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: skerry-runner
    spec:
      selector:
        matchLabels: {app: skerry-runner}
      template:
        metadata:
          labels: {app: skerry-runner, skerry/ray-node: "true"}
        spec:
          enableServiceLinks: false  # or the Service `skerry` would set SKERRY_PORT
          terminationGracePeriodSeconds: 40
          containers:
            - name: runner
              image: *image
              # A runner joins Ray through a node on its own host.
              command:
                - sh
                - -c
                - >-
                  ray start --address=skerry-ray-head-svc:6379 --node-ip-address="$(hostname -i)"
                  --num-cpus=0 --object-store-memory=1000000000
                  && exec skerry serve --role runner --ray-address skerry-ray-head-svc:6379
                  --max-cpus 32
              env: *ray-token
              envFrom: &settings [{secretRef: {name: skerry}}]
              resources: {limits: {cpu: "2", memory: 8Gi}}
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
              startupProbe: &startup
                httpGet: {path: /healthz, port: 8000}
                periodSeconds: 5
                failureThreshold: 60
              livenessProbe: &health {httpGet: {path: /healthz, port: 8000}, timeoutSeconds: 5}
          volumes: [{name: shm, emptyDir: {medium: Memory}}]

  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: skerry-api
    spec:
      replicas: 2
      selector:
        matchLabels: {app: skerry-api}
      template:
        metadata:
          labels: {app: skerry-api}
        spec:
          enableServiceLinks: false
          containers:
            - name: api
              image: *image
              command: [skerry, serve, --role, api]
              envFrom: *settings
              resources: {limits: {cpu: "2", memory: 6Gi}}
              startupProbe: *startup
              # Not /readyz, which fails while there are no workers: only a queued job brings them.
              readinessProbe: *health
              livenessProbe: *health

  - apiVersion: v1
    kind: Service
    metadata:
      name: skerry
    spec:
      selector: {app: skerry-api}
      ports: [{name: http, port: 80, targetPort: 8000}]

  # Ray's ports run code, so only Ray's nodes may reach each other.
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: skerry-ray
    spec:
      podSelector: &ray-nodes
        matchLabels: {skerry/ray-node: "true"}
      policyTypes: [Ingress]
      ingress:
        - from: [{podSelector: *ray-nodes}]
        - ports: [{port: 8000}]  # the runner's health checks and metrics
