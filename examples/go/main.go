// A Hannan agent made from play.proto alone. This file speaks the protocol; matching.go learns.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "agent/hannan/v1"
)

var errUnsupported = errors.New("needs finite actions, vector feedback, and levels in any context")

func main() {
	log.SetFlags(0)
	address := os.Getenv("HANNAN_SERVER")
	if address == "" {
		address = "127.0.0.1:50051"
	}
	if err := connect(address); err != nil {
		log.Fatalf("playing on %s: %v", address, err)
	}
}

func connect(address string) error {
	connection, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer connection.Close()
	for {
		more, err := play(pb.NewRefereeClient(connection))
		if !more {
			return err
		}
		if err != nil {
			log.Print(err)
		}
	}
}

// play takes a seat, and says whether a tournament has another match. The error is nil if this one
// was played to its last round.
func play(referee pb.RefereeClient) (more bool, err error) {
	call, cancel := context.WithCancel(context.Background())
	defer cancel()
	stream, err := referee.Play(call)
	if err != nil {
		return false, err
	}
	var seat *pb.Seat
	var learner *regretMatching
	reply := &pb.AgentMessage{Kind: &pb.AgentMessage_Join{Join: &pb.Join{
		Name:         "go-regret-matching",
		Match:        os.Getenv("HANNAN_MATCH"),
		Token:        os.Getenv("HANNAN_TOKEN"),
		Observed:     new(int32(0)), // A restarted agent is taken through the rounds so far.
		ReadsContext: true,
	}}}
	act := func(round int32, told *pb.Context) *pb.AgentMessage {
		action := &pb.Action{Round: round, Indices: learner.act(round, told.GetIndices())}
		return &pb.AgentMessage{Kind: &pb.AgentMessage_Action{Action: action}}
	}
	for {
		if reply != nil {
			// EOF means that the server has ended the stream, and Recv will say why.
			if err := stream.Send(reply); err != nil && err != io.EOF {
				return false, err
			}
			reply = nil
		}
		message, err := stream.Recv()
		if err != nil {
			return false, err
		}
		if seat != nil && learner == nil { // The agent has left, and only waits for End.
			if message.GetEnd() != nil {
				return message.GetEnd().More, errUnsupported
			}
			continue
		}
		switch kind := message.Kind.(type) { // Any other kind is skipped.
		case *pb.ServerMessage_Seat:
			seat = kind.Seat
			vectors := seat.Feedback == pb.FeedbackKind_FEEDBACK_KIND_VECTOR
			continuous := seat.Context != nil && len(seat.Context.Levels) == 0
			if seat.Actions.GetFinite() == nil || !vectors || continuous {
				leave := &pb.Leave{Reason: errUnsupported.Error(), Unsupported: true}
				reply = &pb.AgentMessage{Kind: &pb.AgentMessage_Leave{Leave: leave}}
				break
			}
			learner = newRegretMatching(seat)
			if !seat.CatchingUp {
				reply = act(seat.NextRound, message.Context)
			}
		case *pb.ServerMessage_Feedback:
			learner.observe(kind.Feedback)
			if !kind.Feedback.Last {
				reply = act(kind.Feedback.Round+1, message.Context)
			}
		case *pb.ServerMessage_Recap: // Acting again, unsent, repeats the round's random draws.
			act(kind.Recap.Feedback.Round, message.Context)
			learner.observe(kind.Recap.Feedback)
		case *pb.ServerMessage_Resume:
			reply = act(kind.Resume.Round, message.Context)
		case *pb.ServerMessage_End:
			if kind.End.Outcome != pb.End_OUTCOME_COMPLETE {
				return kind.End.More, fmt.Errorf("the match ended early: %s", kind.End.Reason)
			}
			return kind.End.More, nil
		}
	}
}
