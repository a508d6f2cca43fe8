---
- name: Bring up the SonataFlow samples
  when: step == "converge"
  vars:
    stem: "{{ checkout }}/config/samples/sonataflow_v1alpha08_sonataflow"
  block:
    - name: Make their namespaces
      kubernetes.core.k8s:
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: workflows}}
          - {apiVersion: v1, kind: Namespace, metadata: {name: billing}}

    - name: Apply the samples
      kubernetes.core.k8s:
        src: "{{ stem }}{{ item }}.yaml"
      loop: [platform, clusterplatform]

    - name: Do the operator's work
      when: on_lab
      block:
        - name: Make one pass over the cluster platform, which brings up the platforms too
          ansible.builtin.import_role:
            name: steward.operators.sonataflow_cluster_platform
          vars:
            sonataflow_cluster_platform_name: cluster

        - name: Make one pass over the platform
          ansible.builtin.import_role:
            name: steward.operators.sonataflow_platform
          vars:
            sonataflow_platform_name: platform
            sonataflow_platform_namespace: workflows

        - name: Make the passes that the role asks for
          steward.operators.reconcile:
            resource: sonataflow_platform/platform
            namespace: workflows
          when: not sonataflow_platform_result.ready

    - name: Wait until the platform is ready
      kubernetes.core.k8s_info:
        api_version: sonataflow.org/v1alpha08
        kind: SonataFlowPlatform
        namespace: workflows
        name: platform
        wait: true
        wait_condition: {type: Ready}
        wait_timeout: 900

- name: Verify the SonataFlow samples
  when: step == "verify"
  block:
    - name: Read the platform that has no services, and the Deployments of the other
      kubernetes.core.k8s_info:
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        namespace: "{{ item.namespace }}"
      loop:
        - {api_version: sonataflow.org/v1alpha08, kind: SonataFlowPlatform, namespace: billing}
        - {api_version: apps/v1, kind: Deployment, namespace: workflows}
      register: found

    - name: Check that the services run and are offered
      vars:
        offer: "{{ found.results[0].resources[0].status.clusterPlatformRef }}"
      ansible.builtin.assert:
        that:
          - offer.services.dataIndexRef.url == "http://platform-data-index-service.workflows"
          - offer.services.jobServiceRef.url == "http://platform-jobs-service.workflows"
          - found.results[1].resources | map(attribute="status.readyReplicas") | list == [1, 1]
