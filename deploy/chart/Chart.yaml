apiVersion: v2
name: bumpgate
description: Merges dependency updates on evidence
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
