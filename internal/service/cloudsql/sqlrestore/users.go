package sqlrestore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// planUser plans for a user that was deleted without its instance.
func (j *job) planUser(ctx context.Context) error {
	if possible, err := j.PlanRebuild(ctx); !possible || err != nil {
		return err
	}
	if err := j.CheckLoneUser(); err != nil {
		return err
	}
	write := restore.Creation(j.Into, j.Into.DiffTarget().Rebuilt(j.Configs[j.Ref]), j.Loss.Root)
	j.AddCreation("Create "+j.Target+" from its last good configuration.", write, func(ctx context.Context) (err error) {
		write.Password, err = j.password(ctx, j.Ref)
		if err != nil {
			return err
		}
		return j.Create(ctx, write)
	})
	j.AddFinish()
	return nil
}

// addUsers creates the users that the copy lacks, and looks for those that it should not have.
func (j *job) addUsers(ctx context.Context) error {
	for _, child := range j.Loss.Children {
		if child.Kind == cloudsql.User && !slices.Contains(j.Suspects, child.Ref) {
			if err := j.addUser(ctx, child.Ref); err != nil {
				return err
			}
		}
	}
	root, err := j.Service().Get(ctx, j.Into)
	if err != nil {
		return err
	}
	children, err := j.Service().Children(ctx, root)
	j.InCopy = nil
	for _, live := range children {
		user := live.Ref.Under(j.Ref)
		isIt := func(old resource.Ref) bool { return live.Names(live.Ref, old.Under(j.Into)) }
		known := slices.ContainsFunc(j.Loss.Children, func(child forecast.Child) bool { return isIt(child.Ref) })
		// A user that was created just before the deletion may never have been listed.
		unlistedUser := user.Kind == cloudsql.User && !known && !user.IsBuiltIn(root.Raw)
		if unlistedUser && j.Past.AddedByDeleter(user, time.Time{}, j.Past.At) {
			j.Suspect(user)
		}
		if slices.ContainsFunc(j.Suspects, isIt) {
			j.InCopy = append(j.InCopy, user)
		}
	}
	return err
}

func (j *job) addUser(ctx context.Context, lost resource.Ref) error {
	user := lost.Under(j.Into)
	for {
		root, rootErr := j.Find(ctx, j.Into)
		live, err := j.Find(ctx, user)
		if err := cmp.Or(rootErr, err); err != nil || live != nil || user.IsBuiltIn(root.Raw) {
			return err
		}
		write := restore.Creation(user, user.DiffTarget().Rebuilt(j.Configs[lost]), root)
		write.Password, err = j.password(ctx, lost)
		if err != nil {
			return err
		}
		if !slices.Contains(j.Checkpoint.Users, lost) {
			j.Checkpoint.Users = append(j.Checkpoint.Users, lost)
		}
		if err := j.SaveCheckpoint(ctx); err != nil {
			return err
		}
		sent, err := j.Send(ctx, write)
		if err != nil {
			return err
		}
		if sent {
			j.Warnf("%s was not in the copy, and has been created without its grants.", user)
			return nil
		}
	}
}

// withUnknownPasswords returns the users that this recovery creates with a password that nobody knows.
func (j *job) withUnknownPasswords() (users []resource.Ref) {
	created := j.Checkpoint.Users
	if j.Ref.Kind == cloudsql.User {
		created = []resource.Ref{j.Ref}
	}
	for _, lost := range created {
		if j.secretOf(lost) == password.Random {
			users = append(users, lost.Under(j.Into.Root()))
		}
	}
	return users
}

// secretOf is where a lost user's new password comes from: a secret's version, password.Random, or nowhere.
func (j *job) secretOf(lost resource.Ref) string {
	status := j.Loss.Status
	for _, child := range j.Loss.Children {
		if child.Ref == lost {
			status = child.Status
		}
	}
	for _, doc := range j.Family.Documents {
		if doc.Desired != nil && doc.Desired.PasswordSecret != "" && status.Names(status.Ref, doc.Target) {
			return doc.Desired.PasswordSecret
		}
	}
	return password.Default(&resource.Desired{Ref: lost, Spec: status.LastConfig(status.LastDeleted())})
}

func (j *job) password(ctx context.Context, lost resource.Ref) (string, error) {
	switch secret := j.secretOf(lost); secret {
	case "":
		return "", nil
	case password.Random:
		return password.Throwaway(rand.Text()), nil
	default:
		value, err := j.Secrets.Access(ctx, secret)
		if err != nil {
			return "", fmt.Errorf("cannot read the password of %s from %s: %w", lost, secret, err)
		}
		return value, nil
	}
}
