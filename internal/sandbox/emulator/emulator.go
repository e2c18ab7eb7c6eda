// Package emulator runs Google's Firestore and Pub/Sub emulators on loopback.
package emulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrMissing means that the emulators, or Java to run them, are not installed.
var ErrMissing = errors.New("cannot find Google's Firestore and Pub/Sub emulators")

const howToInstall = `Install the Google Cloud CLI and Java, then either of:
  gcloud components install cloud-firestore-emulator pubsub-emulator
  apt-get install google-cloud-cli-firestore-emulator google-cloud-cli-pubsub-emulator`

// SDK is an installed Cloud SDK that has both emulators.
type SDK struct{ java, firestoreJar, pubsubJar string }

// Find looks beside each gcloud on the PATH, and runs none of them. Its error is an ErrMissing that says what to install.
func Find() (SDK, error) {
	reason := "gcloud is not on the PATH"
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		gcloud, err := filepath.EvalSymlinks(filepath.Join(dir, "gcloud"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		platform := filepath.Join(gcloud, "../../platform")
		firestore, _ := filepath.Glob(filepath.Join(platform, "cloud-firestore-emulator/cloud-firestore-emulator.jar"))
		pubsub, _ := filepath.Glob(filepath.Join(platform, "pubsub-emulator/lib/cloud-pubsub-emulator-*.jar"))
		if len(firestore) == 0 || len(pubsub) == 0 {
			reason = "they are not both in " + platform
			continue
		}
		if java, err := exec.LookPath("java"); err == nil {
			return SDK{java, firestore[0], pubsub[0]}, nil
		}
		reason = "java is not on the PATH"
		break
	}
	return SDK{}, fmt.Errorf("%w: %s. %s", ErrMissing, reason, howToInstall)
}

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
