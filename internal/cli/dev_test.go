package cli

import "testing"

func TestDevSaysWhyItCannotUseTheEmulators(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	shell{T: t}.run(1, "dev --emulators").warns("gcloud components install cloud-firestore-emulator pubsub-emulator")
	shell{T: t}.run(1, "dev --emulators --manual-clock").warns("does not go with --manual-clock")
}
