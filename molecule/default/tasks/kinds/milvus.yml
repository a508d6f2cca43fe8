---
- name: Bring up the Milvus sample
  when: step == "converge"
  vars:
    demo_namespace: {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
    sample: "{{ lookup('ansible.builtin.file', checkout ~ '/config/samples/milvus_v1beta1_milvus.yaml') }}"
  block:
    - name: Apply the sample
      kubernetes.core.k8s:
        definition: "{{ [demo_namespace, sample | from_yaml] }}"

    - name: Do the operator's work, with the lab's charts, etcd and MinIO
      when: on_lab
      environment: "{{ lab.milvus if on_lab else {} }}"
      block:
        - name: Make one pass
          ansible.builtin.import_role:
            name: steward.operators.milvus
          vars:
            milvus_name: catalogue
            milvus_namespace: demo

        - name: Make the passes that the role asks for
          steward.operators.reconcile:
            resource: milvus/catalogue
            namespace: demo
          when: not milvus_result.ready

    - name: Wait until the resource is ready
      kubernetes.core.k8s_info:
        api_version: milvus.io/v1beta1
        kind: Milvus
        namespace: demo
        name: catalogue
        wait: true
        wait_condition: {type: Ready}
        wait_timeout: 900

- name: Verify the Milvus sample
  when: step == "verify"
  block:
    - name: Read the resource, its Deployment, its settings and a release
      kubernetes.core.k8s_info:
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        namespace: demo
        name: "{{ item.name }}"
      loop:
        - {api_version: milvus.io/v1beta1, kind: Milvus, name: catalogue}
        - {api_version: apps/v1, kind: Deployment, name: catalogue-milvus-standalone}
        - {api_version: v1, kind: ConfigMap, name: catalogue}
        - {api_version: v1, kind: Secret, name: sh.helm.release.v1.catalogue-etcd.v1}
      register: found

    - name: Check the status, the workload and the settings
      vars:
        resource: "{{ found.results[0].resources[0] }}"
        deployment: "{{ found.results[1].resources[0] }}"
        settings: "{{ found.results[2].resources[0].data['user.yaml'] | from_yaml }}"
        release: "{{ found.results[3].resources[0] }}"
      ansible.builtin.assert:
        that:
          - resource.status.status == "Healthy"
          - resource.status.observedGeneration == resource.metadata.generation
          - resource.status.endpoint == "catalogue-milvus.demo:19530"
          - deployment.metadata.ownerReferences[0].uid == resource.metadata.uid
          - deployment.status.readyReplicas == 1
          - settings.minio.bucketName == "catalogue"
          - "'secretAccessKey' not in settings.minio"
          - release.metadata.labels.status == "deployed"
          - "'ownerReferences' not in release.metadata"
