---
minor_changes:
  - reconcile - all documents are checked before any is applied, and each fault is given with its file, line and field.
  - Exec credential plugins, client certificates, impersonation, proxies and several files in ``KUBECONFIG`` work as in kubectl.
