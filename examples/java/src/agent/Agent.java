package agent;

import hannan.v1.Action;
import hannan.v1.AgentMessage;
import hannan.v1.End;
import hannan.v1.Feedback;
import hannan.v1.Join;
import hannan.v1.Leave;
import hannan.v1.RefereeGrpc;
import hannan.v1.Seat;
import hannan.v1.ServerMessage;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.BlockingClientCall;
import java.io.File;
import java.io.IOException;

/**
 * A Hannan agent made from play.proto alone. This class implements the protocol for one match, and
 * {@link PerturbedLeader} is the learning rule.
 */
final class Agent {
  private static final String UNSUPPORTED =
      "needs finite actions, vector feedback, and levels in any context";

  private final BlockingClientCall<AgentMessage, ServerMessage> call;
  private PerturbedLeader learner;
  private boolean hasLeft;

  private Agent(ManagedChannel channel) {
    call = RefereeGrpc.newBlockingV2Stub(channel).play();
  }

  static void main() throws InterruptedException {
    String address = getVariable("HANNAN_SERVER", "127.0.0.1:50051");
    try {
      System.exit(playAllMatches(openChannel(address)) ? 0 : 1);
    } catch (IOException | StatusException error) {
      System.err.println("playing on " + address + ": " + error.getMessage());
      System.exit(1);
    }
  }

  private static String getVariable(String name, String defaultValue) {
    String value = System.getenv(name);
    return value == null || value.isEmpty() ? defaultValue : value;
  }

  private static ManagedChannel openChannel(String address) throws IOException {
    ChannelCredentials credentials =
        switch (getVariable("HANNAN_TLS_CA", "")) {
          case "" -> InsecureChannelCredentials.create();
          case "system" -> TlsChannelCredentials.create();
          case String path ->
              TlsChannelCredentials.newBuilder().trustManager(new File(path)).build();
        };
    // grpc-java writes an abstract Unix socket as a path that starts with a zero byte.
    String target = address.replaceFirst("^unix-abstract:", "unix:%00");
    var builder = Grpc.newChannelBuilder(target, credentials).maxInboundMessageSize(64 << 20);
    if (target.startsWith("unix:")) {
      builder.overrideAuthority("localhost");
    }
    return builder.build();
  }

  /** Plays one match, or all of a tournament's. Returns whether the last was played to its end. */
  private static boolean playAllMatches(ManagedChannel channel)
      throws IOException, InterruptedException, StatusException {
    while (true) {
      var agent = new Agent(channel);
      End end = agent.playMatch();
      String reason = agent.hasLeft ? UNSUPPORTED : end.getReason();
      if (!reason.isEmpty()) {
        System.err.println(reason);
      }
      if (!end.getMore()) {
        return !agent.hasLeft && end.getOutcome() == End.Outcome.OUTCOME_COMPLETE;
      }
    }
  }

  private End playMatch() throws IOException, InterruptedException, StatusException {
    var join =
        Join.newBuilder()
            .setName("java-perturbed-leader")
            .setMatch(getVariable("HANNAN_MATCH", ""))
            .setToken(getVariable("HANNAN_TOKEN", ""))
            .setObserved(0) // A restarted agent receives the rounds so far.
            .setReadsContext(true);
    call.write(AgentMessage.newBuilder().setJoin(join).build());
    for (ServerMessage message; (message = call.read()) != null; ) {
      if (message.hasEnd()) {
        call.halfClose();
        return message.getEnd();
      }
      if (!hasLeft) {
        handleMessage(message);
      }
    }
    throw new IOException("the stream ended without End");
  }

  private void handleMessage(ServerMessage message) throws InterruptedException, StatusException {
    switch (message.getKindCase()) {
      case SEAT -> takeSeat(message);
      case FEEDBACK -> {
        Feedback feedback = message.getFeedback();
        learner.observe(feedback);
        if (!feedback.getLast()) {
          sendAction(feedback.getRound() + 1, message);
        }
      }
      case RECAP -> {
        Feedback feedback = message.getRecap().getFeedback();
        // Choosing the actions again, without sending them, repeats the round's random draws.
        learner.chooseActions(feedback.getRound(), message.getContext());
        learner.observe(feedback);
      }
      case RESUME -> sendAction(message.getResume().getRound(), message);
      default -> {} // The protocol requires agents to ignore unknown kinds.
    }
  }

  private void takeSeat(ServerMessage message) throws InterruptedException, StatusException {
    Seat seat = message.getSeat();
    if (!PerturbedLeader.supportsSeat(seat)) {
      hasLeft = true;
      var leave = Leave.newBuilder().setReason(UNSUPPORTED).setUnsupported(true);
      call.write(AgentMessage.newBuilder().setLeave(leave).build());
      return;
    }
    learner = new PerturbedLeader(seat);
    if (!seat.getCatchingUp()) {
      sendAction(seat.getNextRound(), message);
    }
  }

  private void sendAction(int round, ServerMessage message)
      throws InterruptedException, StatusException {
    var indices = learner.chooseActions(round, message.getContext());
    var action = Action.newBuilder().setRound(round).addAllIndices(indices);
    // If the server has closed the stream, this returns false, and the next read returns End.
    call.write(AgentMessage.newBuilder().setAction(action).build());
  }
}
