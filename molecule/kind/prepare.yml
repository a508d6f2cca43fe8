---
- name: Bring the operator's image into the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build the image
      ansible.builtin.command:
        argv: [make, docker-build, "IMG={{ operator_image }}", CONTAINER_TOOL=docker]
        chdir: "{{ checkout }}"
      changed_when: true

    - name: Load it onto the node
      ansible.builtin.command:
        argv: [kind, load, docker-image, "{{ operator_image }}", "--name={{ cluster_name }}"]
      changed_when: true
