queues:
  - match: ["orders.*", "payments.*"]
    team: checkout
  - match: orders.fulfil
    rules:
      oldest-age: { warning: 45s, critical: 2m }
  - match: ["search.*", "images.*", "inventory.*"]
    team: catalog
  - match: ["emails.*", "sms.*", "webhooks.*"]
    team: messaging
