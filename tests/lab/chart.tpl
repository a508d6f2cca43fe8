{{- /* What the operator relies on in each pinned chart: names, labels, claims and MinIO's Secret. It has no pods by default. */ -}}
{{- if .Values.labRefusal }}{{ fail .Values.labRefusal }}{{ end }}
{{- $label := ternary "release" "app.kubernetes.io/instance" (has .Chart.Name (list "minio" "pulsar")) }}
{{- $size := "1Gi" }}
{{- if kindIs "map" .Values.persistence }}{{ $size = .Values.persistence.size | default $size }}{{ end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.labPods | default 0 }}
  serviceName: {{ .Release.Name }}-headless
  selector:
    matchLabels:
      {{ $label }}: {{ .Release.Name }}
  template:
    metadata:
      labels:
        {{ $label }}: {{ .Release.Name }}
      annotations:
        # Like etcd's chart, any upgrade restarts the pods.
        lab.steward.test/installing: {{ .Release.IsInstall | quote }}
    spec:
      containers:
        - name: main
          image: lab.steward.test/{{ .Chart.Name }}:{{ .Chart.Version }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: {{ $size }}
{{- if eq .Chart.Name "minio" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  accesskey: {{ .Values.accessKey | default "minioadmin" | b64enc }}
  secretkey: {{ .Values.secretKey | default "minioadmin" | b64enc }}
{{- end }}
{{- range .Values.labObjects }}
---
{{ toYaml . }}
{{- end }}
