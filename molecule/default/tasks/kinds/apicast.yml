---
- name: Bring up the APIcast sample
  when: step == "converge"
  vars:
    demo_namespace: {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
    sample: "{{ lookup('ansible.builtin.file', checkout ~ '/config/samples/apps_v1alpha1_apicast.yaml') }}"
  block:
    - name: Apply the sample
      kubernetes.core.k8s:
        definition: "{{ [demo_namespace] + sample | from_yaml_all | list }}"

    - name: Do the operator's work
      when: on_lab
      block:
        - name: Make one pass
          ansible.builtin.import_role:
            name: steward.operators.apicast
          vars:
            apicast_name: echo
            apicast_namespace: demo

        - name: Make the passes that the role asks for
          steward.operators.reconcile:
            resource: apicast/echo
            namespace: demo
          when: not apicast_result.ready

    - name: Wait until the resource is ready
      kubernetes.core.k8s_info:
        api_version: apps.3scale.net/v1alpha1
        kind: APIcast
        namespace: demo
        name: echo
        wait: true
        wait_condition: {type: Ready}
        wait_timeout: 600

- name: Verify the APIcast sample
  when: step == "verify"
  block:
    - name: Read the resource, its Deployment and its Ingress
      kubernetes.core.k8s_info:
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        namespace: demo
        name: "{{ item.name }}"
      loop:
        - {api_version: apps.3scale.net/v1alpha1, kind: APIcast, name: echo}
        - {api_version: apps/v1, kind: Deployment, name: apicast-echo}
        - {api_version: networking.k8s.io/v1, kind: Ingress, name: apicast-echo}
      register: found

    - name: Check the status and the objects
      vars:
        resource: "{{ found.results[0].resources[0] }}"
        deployment: "{{ found.results[1].resources[0] }}"
        pod: "{{ deployment.spec.template.spec }}"
      ansible.builtin.assert:
        that:
          - (resource.status.conditions | items2dict('type', 'status')).Ready == "True"
          - resource.status.image == pod.containers[0].image
          - deployment.metadata.ownerReferences[0].uid == resource.metadata.uid
          - deployment.status.availableReplicas == 1
          - pod.volumes[0].secret.secretName == "echo-configuration"
          - found.results[2].resources[0].spec.rules[0].host == "echo.example.com"
