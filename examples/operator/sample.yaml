apiVersion: v1
kind: Secret
metadata: { name: hello, namespace: web-apps }
stringData: { API_TOKEN: change-me }
---
apiVersion: example.com/v1
kind: WebApp
metadata: { name: hello, namespace: web-apps }
spec:
  image: nginx:1.27
  port: 80
  config: { GREETING: hello }
  secretName: hello
