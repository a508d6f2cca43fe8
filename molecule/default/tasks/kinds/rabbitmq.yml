---
- name: Bring up the RabbitMQ sample
  when: step == "converge"
  vars:
    demo_namespace: {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
    sample: "{{ lookup('ansible.builtin.file', checkout ~ '/config/samples/rabbitmq_v1_rabbitmq.yaml') }}"
  block:
    - name: Apply the sample
      kubernetes.core.k8s:
        definition: "{{ [demo_namespace] + sample | from_yaml_all | list }}"

    - name: Do the operator's work, with the lab's broker in the place of the pod's
      when: on_lab
      module_defaults:
        group/steward.operators.k8s:
          endpoints:
            "*:15672": "{{ lab.broker.address }}"
      block:
        - name: Give the resource that broker's login
          kubernetes.core.k8s:
            api_version: v1
            kind: Secret
            namespace: demo
            name: library-service-account
            definition:
              stringData:
                username: "{{ lab.broker.user }}"
                password: "{{ lab.broker.password }}"
                cookie: CookieOfTheScenario0123456789

        - name: Make one pass
          ansible.builtin.import_role:
            name: steward.operators.rabbitmq
          vars:
            rabbitmq_name: library
            rabbitmq_namespace: demo

        - name: Make the passes that the role asks for
          steward.operators.reconcile:
            resource: rabbitmq/library
            namespace: demo
          when: not rabbitmq_result.ready

    - name: Wait until the resource is ready
      kubernetes.core.k8s_info:
        api_version: rabbitmq.improvado.io/v1
        kind: Rabbitmq
        namespace: demo
        name: library
        wait: true
        wait_condition: {type: Ready}
        wait_timeout: 600

- name: Verify the RabbitMQ sample
  when: step == "verify"
  block:
    - name: Read the resource and its StatefulSet
      kubernetes.core.k8s_info:
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        namespace: demo
        name: library
      loop:
        - {api_version: rabbitmq.improvado.io/v1, kind: Rabbitmq}
        - {api_version: apps/v1, kind: StatefulSet}
      register: found

    - name: Check the status and the workload
      vars:
        resource: "{{ found.results[0].resources[0] }}"
        statefulset: "{{ found.results[1].resources[0] }}"
      ansible.builtin.assert:
        that:
          - (resource.status.conditions | items2dict('type', 'status')).Ready == "True"
          - resource.status.observedGeneration == resource.metadata.generation
          - resource.status.brokerVersion == resource.spec.image.tag
          - statefulset.metadata.ownerReferences[0].uid == resource.metadata.uid
          - statefulset.status.readyReplicas == 1

    - name: Log in to the lab's broker as one of the sample's users
      when: on_lab
      ansible.builtin.uri:
        url: http://{{ lab.broker.address }}/api/whoami
        url_username: dashboard
        url_password: example-password-2
        force_basic_auth: true
        use_proxy: false

    - name: Read a policy from the lab's broker
      when: on_lab
      ansible.builtin.uri:
        url: http://{{ lab.broker.address }}/api/policies/library/reminders-expire
        url_username: "{{ lab.broker.user }}"
        url_password: "{{ lab.broker.password }}"
        force_basic_auth: true
        use_proxy: false
      register: policy
      failed_when: policy.json.definition['message-ttl'] | default(0) != 86400000

    - name: Log in to the pod's broker as that user, and read the policy
      when: not on_lab
      kubernetes.core.k8s_exec:
        namespace: demo
        pod: library-0
        command: >-
          sh -c "rabbitmqctl authenticate_user dashboard example-password-2 && rabbitmqctl list_policies -p library"
      register: listing
      changed_when: false
      failed_when: "'86400000' not in listing.stdout | default('')"
