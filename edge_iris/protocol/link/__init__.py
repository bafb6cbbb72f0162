"""The link's messages, their encryption, and the MQTT connection that carries them."""
