# Create the app at https://api.slack.com/apps, "From a manifest". docs/receivers.md has the steps.
display_information:
  name: Thump
  description: RabbitMQ alerts that say which queue, why, and what to do
features:
  bot_user:
    display_name: Thump
  slash_commands:
    - command: /thump
      description: Show the open incidents, or one queue
      usage_hint: status | queue NAME
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - commands
      - files:write
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
