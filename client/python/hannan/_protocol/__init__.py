"""The client side of play.proto: messages, the gRPC stream and an agent's session."""
