---
install_settings:
  state: "{{ install_state }}"
  kinds: "{{ install_kinds }}"
  image: "{{ install_image }}"
  crds_only: "{{ install_crds_only }}"
  replace_crds: "{{ install_replace_crds }}"
  ns: "{{ install_ns }}"
  watch_namespaces: "{{ install_watch_namespaces }}"
  shards: "{{ install_shards }}"
  replicas: "{{ install_replicas }}"
  env: "{{ install_env }}"
  monitoring: "{{ install_monitoring }}"
  wait: "{{ install_wait }}"
