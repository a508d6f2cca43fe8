---
namespace: steward
name: operators
version: 0.1.0
readme: README.md
authors:
  - The steward.operators contributors
description: Kubernetes operators as Ansible modules and roles, which run with or without an operator
license:
  - Apache-2.0
tags:
  - infrastructure
  - kubernetes
  - apicast
  - milvus
  - rabbitmq
  - siddhi
  - sonataflow
dependencies:
  kubernetes.core: ">=5.4.0"
repository: https://example.com/steward/operators
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Dockerfile
  - Makefile
  - PROJECT
  - constraints.txt
  - deploy
  - image
  - molecule
  - pyproject.toml
  - requirements-dev.txt
  - tests
  - wrapper
