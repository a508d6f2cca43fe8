---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: steward-system
resources:
  - ../crd
  - ../rbac
  - ../manager
