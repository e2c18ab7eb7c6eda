// Package emulator runs Google's Firestore and Pub/Sub emulators on loopback.
package emulator

import (
	"context"
	"fmt"
	"os/exec"
)

// Firestore starts an empty Firestore. If triggers is not empty, it is the HOST:PORT to which the emulator posts
// the events of any trigger registered with it. ctx bounds only the start.
func (s SDK) Firestore(ctx context.Context, triggers string) (*Process, error) {
	return s.start(ctx, "Firestore", func(port string) []string {
		// The jar's manifest names another main class.
		args := []string{"-cp", s.firestoreJar, "com.google.cloud.datastore.emulator.firestore.CloudFirestore", "--host", loopback, "--port", port}
		if triggers != "" {
			args = append(args, "--functions_emulator", triggers)
		}
		return args
	})
}

// PubSub starts a Pub/Sub with no topics. ctx bounds only the start.
func (s SDK) PubSub(ctx context.Context) (*Process, error) {
	return s.start(ctx, "Pub/Sub", func(port string) []string {
		return []string{"-jar", s.pubsubJar, "--host=" + loopback, "--port=" + port}
	})
}

func (s SDK) start(ctx context.Context, name string, args func(port string) []string) (*Process, error) {
	process, err := Start(ctx, func(port string) *exec.Cmd {
		return exec.Command(s.java, append([]string{"-Duser.language=en", "-Djava.net.preferIPv4Stack=true"}, args(port)...)...)
	})
	if err != nil {
		return nil, fmt.Errorf("start Google's %s emulator: %w", name, err)
	}
	return process, nil
}
